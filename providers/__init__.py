"""Model calls: Anthropic, OpenAI and compatible servers."""
