"""Synthesised speech, a microphone that plays it, and a transcription server on loopback."""

import io
import json
import subprocess
import threading
import wave
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

TINY = "openai/whisper-tiny"
RATE = 16_000


def spoken(text, voice="en-us"):
    command = ["espeak-ng", "-v", voice, "-s", "140", "--stdout", text]
    return samples_of(subprocess.run(command, capture_output=True, check=True).stdout)


def samples_of(data):
    with wave.open(io.BytesIO(data)) as sound:
        samples = np.frombuffer(sound.readframes(10**9), np.int16)
        count = len(samples) * RATE // sound.getframerate()
    return np.fft.irfft(np.fft.rfft(samples), count) * count / len(samples)


def silence(seconds):
    return np.zeros(int(seconds * RATE))


def wav(*parts, rate=RATE):
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes(np.concatenate(parts).clip(-32767, 32767).astype(np.int16).tobytes())
    return file.getvalue()


def fake_microphone(file):
    """Chromium's arguments. It reads the file afresh each time that the microphone is opened."""
    return [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={file}%noloop",
    ]


class ScriptedTranscriber(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/v1"
        self.requests = []
        self.script = lambda: (200, {"text": " What the server heard. "})  # it may wait

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.headers, body))
        assert self.path == "/v1/audio/transcriptions"
        status, reply = self.server.script()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

    def log_message(self, *details):
        pass
