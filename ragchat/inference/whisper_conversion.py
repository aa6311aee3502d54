"""Turns a Whisper checkpoint into an int8 CTranslate2 model, with NumPy alone."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import whisper_spec
from safetensors.numpy import load_file


def convert_whisper(checkpoint: Path, target: Path) -> None:
    config, generation, tokenizer = (
        json.loads((checkpoint / f"{name}.json").read_bytes())
        for name in ("config", "generation_config", "tokenizer")
    )
    weights = {
        name.removeprefix("model."): value.astype(np.float32, copy=False)
        for name, value in load_file(checkpoint / "model.safetensors").items()
    }

    def bias_of(name: str) -> Any:
        """The projections of keys have none."""
        return weights.get(f"{name}.bias", np.zeros(len(weights[f"{name}.weight"]), np.float32))

    def fill_linear(linear: Any, *names: str) -> None:
        linear.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        linear.bias = np.concatenate([bias_of(name) for name in names])
        for name in names:
            del weights[f"{name}.weight"]  # or the model would be in memory twice

    def fill_norm(norm: Any, name: str) -> None:
        norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def fill_attention(attention: Any, name: str, *fused: str) -> None:
        for linear, parts in zip(attention.linear, (*fused, "out"), strict=True):
            fill_linear(linear, *(f"{name}.{part}_proj" for part in parts.split()))
        fill_norm(attention.layer_norm, f"{name}_layer_norm")

    spec = whisper_spec.WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    for side, stack in {"encoder": spec.encoder, "decoder": spec.decoder}.items():
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        fill_norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            fill_attention(layer.self_attention, f"{name}.self_attn", "q k v")
            if side == "decoder":
                fill_attention(layer.attention, f"{name}.encoder_attn", "q", "k v")
            fill_linear(layer.ffn.linear_0, f"{name}.fc1")
            fill_linear(layer.ffn.linear_1, f"{name}.fc2")
            fill_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    fill_linear(spec.encoder.conv1, "encoder.conv1")
    fill_linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = weights["decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]

    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens |= {added["id"]: added["content"] for added in tokenizer["added_tokens"]}
    # Some tokenizers leave out the timestamps, which are never asked for.
    spec.register_vocabulary([tokens.get(n, f"<|{n}|>") for n in range(config["vocab_size"])])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
