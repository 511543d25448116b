// Refunds through an HTTP service. With --keyed, it sends an idempotency key.
async function post(url, body, headers = {}) {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}

async function refund({ order }) {
  const headers = { authorization: `Bearer ${process.env.PAY_TOKEN}` };
  if (process.argv.includes("--keyed")) headers["Idempotency-Key"] = `refund-${order}`;
  const pay = () => post(`${process.env.PAY_URL}/refunds`, { order }, headers);
  return pay().catch(pay);
}

const tools = [{ type: "function", function: { name: "refund", parameters: {} } }];
const messages = [{ role: "user", content: "Refund order 7" }];
for (;;) {
  const url = `${process.env.OPENAI_BASE_URL}/chat/completions`;
  const { message } = (await post(url, { model: "m", messages, tools })).choices[0];
  messages.push(message);
  for (const call of message.tool_calls ?? []) {
    const content = JSON.stringify(await refund(JSON.parse(call.function.arguments)));
    messages.push({ role: "tool", tool_call_id: call.id, content });
  }
  if (!message.tool_calls) break;
}
console.log(messages.at(-1).content);
