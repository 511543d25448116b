"""Prices that no model could guess."""

PRICES = {"lamp": 47, "chair": 83, "kettle": 29, "rug": 164, "clock": 58, "mirror": 71}


def get_price(product: str) -> str:
    return f"{PRICES[product.strip().lower()]} dollars"
