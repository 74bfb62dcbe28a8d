// Reads the context as JSON on stdin and prints an assessment as JSON. Moot speaks MACP for it.
import { json } from "node:stream/consumers";

const ROUND = 100;

function assess({ amount, hasReceipt }) {
  if (typeof amount !== "number") {
    throw new Error("the inputs have no amount to judge");
  }
  if (amount % ROUND !== 0) {
    return { recommendation: "APPROVE", confidence: 0.8, reason: `${amount} looks like a real price` };
  }
  if (hasReceipt) {
    return { recommendation: "REVIEW", confidence: 0.5, reason: `${amount} is a round figure, so check the receipt` };
  }
  return { recommendation: "REJECT", confidence: 0.85, reason: `${amount} is a round figure with no receipt` };
}

const { inputs } = await json(process.stdin);
console.log(JSON.stringify(assess(inputs)));
