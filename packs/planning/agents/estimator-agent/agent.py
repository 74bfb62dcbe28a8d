from statistics import median_high

from moot_agent import Context, Contribution

CARDS = [1, 2, 3, 5, 8, 13, 21, 34, 55, 89]


def answer(ctx: Context) -> Contribution:
    if ctx.convergence.round == 1:
        what = ctx.config["counts"]
        work = ctx.inputs[what] * ctx.config["pointsEach"]
        return Contribution(next((card for card in CARDS if card >= work), CARDS[-1]), f"{what}: {ctx.inputs[what]}")
    places = {name: CARDS.index(int(value)) for name, value in ctx.convergence.values.items()}
    mine, middle = places[ctx.participant_id], median_high(places.values())
    step = (middle > mine) - (middle < mine)
    return Contribution(CARDS[mine + step], f"the median is {CARDS[middle]}")
