"""One refund with the provider's own client, on the wire that the argument names."""

import sys

import billing
import loop

SCHEMA = {"type": "object", "properties": {}, "additionalProperties": False}
messages = [{"role": "user", "content": "Refund order 7"}]


def chat():
    import openai

    def ask():
        tool = {"type": "function", "function": {"name": "refund", "parameters": SCHEMA}}
        stream = openai.OpenAI().chat.completions.create
        chunks = stream(model="m", messages=messages, tools=[tool], stream=True)
        return [choice.delta for chunk in chunks for choice in chunk.choices]

    parts = [call for delta in ask() for call in delta.tool_calls or ()]
    function = {"name": "refund", "arguments": "".join(p.function.arguments or "" for p in parts)}
    call = {"id": parts[0].id, "type": "function", "function": function}
    messages.append({"role": "assistant", "tool_calls": [call]})
    messages.append(loop.result(call, billing.pay_back(7)))
    return "".join(delta.content or "" for delta in ask())


def responses():
    import openai

    ask = openai.OpenAI().responses.create
    tools = [{"type": "function", "name": "refund", "parameters": SCHEMA}]
    first = ask(model="m", input=messages, tools=tools)
    result = {"type": "function_call_output", "call_id": first.output[0].call_id}
    given = [result | {"output": billing.pay_back(7)}]
    return ask(model="m", input=given, tools=tools, previous_response_id=first.id).output_text


def on_messages():
    import anthropic

    def ask():
        tools = [{"name": "refund", "input_schema": SCHEMA}]
        stream = anthropic.Anthropic().messages.stream
        with stream(model="m", max_tokens=99, messages=messages, tools=tools) as events:
            return events.get_final_message().content

    (call,) = ask()
    said = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.input}
    result = {"type": "tool_result", "tool_use_id": call.id, "content": billing.pay_back(7)}
    messages.append({"role": "assistant", "content": [said]})
    messages.append({"role": "user", "content": [result]})
    return ask()[0].text


def gemini():
    from google import genai

    tools = [{"function_declarations": [{"name": "refund", "parameters_json_schema": SCHEMA}]}]
    with genai.Client() as client:
        talk = client.chats.create(model="gemini-3.5-flash", config={"tools": tools})
        (call,) = list(talk.send_message_stream("Refund order 7"))[-1].function_calls
        result = {"name": call.name, "response": {"result": billing.pay_back(7)}}
        return talk.send_message(genai.types.Part(function_response=result)).text


def bedrock():
    import boto3
    import dotenv

    dotenv.load_dotenv()
    client = boto3.client("bedrock-runtime", region_name="us-west-2")
    tools = {"tools": [{"toolSpec": {"name": "refund", "inputSchema": {"json": SCHEMA}}}]}
    turns = [{"role": "user", "content": [{"text": "Refund order 7"}]}]
    turns.append(
        client.converse(modelId="m", messages=turns, toolConfig=tools)["output"]["message"]
    )
    call_id = turns[-1]["content"][0]["toolUse"]["toolUseId"]
    result = {"toolUseId": call_id, "content": [{"text": billing.pay_back(7)}]}
    turns.append({"role": "user", "content": [{"toolResult": result}]})
    events = client.converse_stream(modelId="m", messages=turns, toolConfig=tools)["stream"]
    return "".join(
        e["contentBlockDelta"]["delta"]["text"] for e in events if "contentBlockDelta" in e
    )


CLIENTS = {
    each.__name__.removeprefix("on_"): each
    for each in (chat, responses, on_messages, gemini, bedrock)
}
print(CLIENTS[sys.argv[1]]())
