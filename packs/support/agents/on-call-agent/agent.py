from moot_agent import Context, Response

MANY_CUSTOMERS = 20


def answer(ctx: Context) -> Response:
    severity, affected = ctx.inputs["severity"], ctx.inputs["customersAffected"]
    if severity <= 2:
        return Response("ACCEPT", f"severity {severity} cannot wait")
    if affected >= MANY_CUSTOMERS:
        return Response("ACCEPT", f"{affected} customers are affected")
    return Response("DECLINE", f"severity {severity} can wait for office hours")
