import decimal
import os
from pathlib import Path

import loop


def pay_back(order, key):
    return decimal.Decimal("4.20")


def refund(order):
    paid = pay_back(order, key=f"refund-{order}")
    return loop.post(os.environ["MAIL_URL"] + "/send", {"text": f"Paid {paid:.2f}"})


assert Path("stock.txt").read_text() == "3"
print(loop.run(refund=refund))
Path("stock.txt").write_text("2")
