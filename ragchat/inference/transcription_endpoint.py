"""Transcribes on a server that speaks OpenAI's `audio/transcriptions`."""

import asyncio
from dataclasses import dataclass, field

from ragchat.base.errors import Unavailable
from ragchat.inference.chat_config import ChatConfig
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.openai_client import new_client
from ragchat.inference.speech import Samples, as_wav

WAIT_SECONDS = 55  # a proxy commonly waits for 60

_PROBLEMS = {
    401: "did not accept the key",
    403: "did not accept the key",
    404: "has no such model at that address",
    413: "found the recording too long",
    429: "is too busy, or the account is out of credit",
}


@dataclass(frozen=True)
class TranscriptionEndpoint:
    base_url: str
    model: str
    api_key: str = field(repr=False)

    def transcribe(self, samples: Samples) -> str:
        """Raises Unavailable, without the server's own words, which might quote what was said."""
        import openai

        try:
            return asyncio.run(self._ask(samples))
        except TimeoutError:
            problem = "took too long to respond"
        except (openai.APIConnectionError, ChatError):
            problem = "could not be reached"
        except openai.APIStatusError as error:
            status = error.status_code
            problem = _PROBLEMS.get(status, f"reported an error (HTTP {status})")
        except (openai.APIError, ValueError):
            problem = "sent a reply that could not be understood"
        raise Unavailable(f"The transcription server {problem}.")

    async def _ask(self, samples: Samples) -> str:
        client = new_client(ChatConfig(self.base_url, self.api_key))
        async with client, asyncio.timeout(WAIT_SECONDS):
            reply = await client.audio.transcriptions.create(
                model=self.model, file=("speech.wav", as_wav(samples), "audio/wav")
            )
        if not isinstance(text := getattr(reply, "text", None), str):
            raise ValueError
        return text
