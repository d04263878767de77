"""Does for Python's openai package what clients.mjs does for the JavaScript clients."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import openai
from pydantic import BaseModel

MODEL = "opencode"
client = openai.OpenAI()


class City(BaseModel):
    city: str


class Place(BaseModel):
    city: str
    people: int


TOOLS = [openai.pydantic_function_tool(City, name="weather")]


def user(prompt):
    return [{"role": "user", "content": prompt}]


def forecast(arguments):
    return "minus four in " + json.loads(arguments)["city"]


class Chat:
    def ask(self, messages, **options):
        answer = client.chat.completions.create(model=MODEL, messages=messages, **options)
        return answer.choices[0].message

    def ask_streamed(self, messages, **options):
        with client.chat.completions.stream(model=MODEL, messages=messages, **options) as stream:
            return stream.get_final_completion().choices[0].message

    def text(self, prompt):
        return self.ask(user(prompt)).content

    def stream(self, prompt):
        return self.ask_streamed(user(prompt)).content

    def tools(self, prompt, ask):
        called = ask(user(prompt), tools=TOOLS)
        call = called.tool_calls[0]
        result = {
            "role": "tool",
            "tool_call_id": call.id,
            "content": forecast(call.function.arguments),
        }
        return ask([*user(prompt), called, result], tools=TOOLS).content

    def structured(self, prompt):
        answer = client.chat.completions.parse(model=MODEL, messages=user(prompt), response_format=Place)
        return answer.choices[0].message.parsed.model_dump()


class Responses:
    def ask(self, items, **options):
        return client.responses.parse(model=MODEL, input=items, **options)

    def ask_streamed(self, items, **options):
        with client.responses.stream(model=MODEL, input=items, **options) as stream:
            return stream.get_final_response()

    def text(self, prompt):
        return client.responses.create(model=MODEL, input=prompt).output_text

    def stream(self, prompt):
        return self.ask_streamed(prompt).output_text

    def tools(self, prompt, ask):
        called = ask(prompt, tools=TOOLS)
        call = called.output[-1]
        result = {
            "type": "function_call_output",
            "call_id": call.call_id,
            "output": forecast(call.arguments),
        }
        return ask([result], tools=TOOLS, previous_response_id=called.id).output_text

    def structured(self, prompt):
        return self.ask(prompt, text_format=Place).output_parsed.model_dump()


def try_tasks(name, api):
    ways = {
        "text": api.text,
        "stream": api.stream,
        "tools": lambda prompt: api.tools(prompt, api.ask),
        "streamedTools": lambda prompt: api.tools(prompt, api.ask_streamed),
        "structured": api.structured,
    }
    for task in sys.argv[1:]:
        result = {"client": name, "task": task}
        try:
            result["value"] = ways[task.split("/")[0]](f"@{task}@{name}@")
        except openai.APIError as error:
            result["error"] = str(error)
        yield json.dumps(result, separators=(",", ":"))


APIS = {"python-chat": Chat(), "python-responses": Responses()}
with ThreadPoolExecutor() as pool:
    for lines in pool.map(lambda name: list(try_tasks(name, APIS[name])), APIS):
        print(*lines, sep="\n")
