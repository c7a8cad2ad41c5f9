"""Text of the kinds that the models read. Quantisation measures ranges on it, and the kernels are checked on it."""

from sourcedesk.core.models.protocols import Pair

TYPICAL_PAIRS = (
    Pair(
        "[shop order; K-2041] status: SHIPPED, total: $184.50, gift wrap: no | items: name: Oak shelf, quantity: 2, "
        "delivered on: March 4 2025 13:20",
        "Your order record shows that both shelves arrived on March 4.",
    ),
    Pair(
        "[library search, Sleep and recall in older adults] In a trial of 412 people, a short nap did not improve "
        "recall, although most said that they felt more alert.",
        "Studies show that napping improves memory in the elderly.",
    ),
    Pair(
        "[agent policy] Refunds are paid within 14 days, unless the item was used.",
        "According to your account, you can get your money back within two weeks.",
    ),
    Pair(
        "[lab results] test: potassium, value: 5.9 (high), unit: mmol/L | test: sodium, value: 138 "
        "Computed: 5.9 − 4.4 = 1.5.",
        "Her potassium fell by 1.5, and Dr. Amsel stopped the drug.",
    ),
    Pair(
        "[news fetch] The council voted on Tuesday to close the old bridge for repairs, which are expected to cost "
        "about 3 million euros and to take most of next year.",
        "Let me know if you would like more details about the closure!",
    ),
)
