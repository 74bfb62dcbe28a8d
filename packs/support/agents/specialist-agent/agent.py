from moot_agent import Context, Response


def answer(ctx: Context) -> Response:
    area = ctx.inputs["area"]
    if area not in ctx.config["areas"]:
        return Response("DECLINE", f"{area} is not one of my areas")
    if not any(ctx.handoff.context):
        return Response("DECLINE", "the ticket has no notes on what was tried")
    return Response("ACCEPT", f"{area} is my area")
