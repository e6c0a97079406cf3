"""Asking a chat model, through any endpoint that speaks OpenAI's API."""
