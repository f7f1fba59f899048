"""A function agent whose import is slow, for the gateway's section."""

from openai import OpenAI

client = OpenAI()


def answer(question, tools):
    messages = [{"role": "user", "content": f"{tools.search(question)}\n\n{question}"}]
    return client.chat.completions.create(model="gpt-4.1", messages=messages).choices[0].message.content or ""
