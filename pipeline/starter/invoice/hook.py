"""What settings cannot say about the invoice suite: a check of its own, a correct reply, and faults."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from explain_eval import Fault, Finding, Suite, with_check

Reply = dict[str, Any]
Snapshot = dict[str, Any]


def extend(suite: Suite) -> Suite:
    """explain-eval calls this with the suite that the settings describe."""
    suite = with_check(suite, "largest_named", largest_named)
    return replace(suite, templates={"plain": write_reply}, faults=FAULTS)


def largest_item(invoice: Snapshot) -> str:
    return str(max(invoice["lines"], key=lambda line: line["amount"])["item"]).lower()


def largest_named(reply: Reply, invoice: Snapshot) -> Iterator[Finding]:
    """It names the item that cost the most."""
    if largest_item(invoice) not in reply["charges"].lower():
        yield Finding("largest_named", "not_named", "charges", 0, 0, claimed="", truth=largest_item(invoice))


def write_reply(invoice: Snapshot) -> Reply:
    """A correct reply. It must pass every check before any model is scored."""
    totals = invoice["totals"]
    return {
        "summary": f"You have ${totals['due']:,.2f} left to pay, and it is due by {invoice['due_date']}.",
        "charges": (
            f"The items came to ${totals['subtotal']:,.2f}, and the largest charge was for "
            f"{largest_item(invoice)}. After any discount, tax of ${totals['tax']:,.2f} was added."
        ),
        "amount_due": totals["due"],
    }


def overstate_the_tax(reply: Reply, invoice: Snapshot) -> Reply:
    tax = invoice["totals"]["tax"]
    charges = reply["charges"].replace(f"tax of ${tax:,.2f}", f"tax of ${tax + 37.21:,.2f}")
    return {**reply, "charges": charges}


def pad(reply: Reply, invoice: Snapshot) -> Reply:
    return {**reply, "charges": reply["charges"] + " Thank you for your custom." * 40}


def overcharge(reply: Reply, invoice: Snapshot) -> Reply:
    return {**reply, "amount_due": reply["amount_due"] + 10}


def leave_out_the_amount(reply: Reply, invoice: Snapshot) -> Reply:
    return {**reply, "summary": f"You have a balance left to pay, and it is due by {invoice['due_date']}."}


def leave_out_the_item(reply: Reply, invoice: Snapshot) -> Reply:
    return {**reply, "charges": reply["charges"].replace(largest_item(invoice), "something")}


# Each is planted in the correct reply. The check that it is aimed at must catch it, and no other may.
FAULTS = (
    Fault("the tax overstated", ("grounded",), overstate_the_tax),
    Fault("padded", ("length",), pad),
    Fault("a wrong amount due", ("equal",), overcharge),
    Fault("the amount left out", ("stated",), leave_out_the_amount),
    Fault("the largest item left out", ("largest_named",), leave_out_the_item),
)
