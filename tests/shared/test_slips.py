import pytest

from moot_shared.errors import slip_for

KNOWN = ["transactionAmount", "hasReceipt", "address1", "date"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("hasReciept", "hasReceipt"),
        ("transaction_amount", "transactionAmount"),
        ("transactionAmmount", "transactionAmount"),
        ("transactionAmont", "transactionAmount"),
        ("Date", "date"),
        ("transactionCount", None),
        ("address2", None),
        ("rate", None),
    ],
)
def test_a_slip_is_one_keystroke_and_another_word_is_not(typed, meant):
    assert slip_for(typed, KNOWN) == meant
