"""Runs every tool of a trial, and keeps the ledger of effects."""
