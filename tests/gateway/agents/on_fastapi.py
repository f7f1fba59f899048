"""The LangChain agent as it would be deployed."""

from fastapi import FastAPI
from on_langchain import ask
from pydantic import BaseModel

app = FastAPI()


class Query(BaseModel):
    text: str


@app.post("/ask")
def answer(query: Query):
    return {"output": ask(query.text)}
