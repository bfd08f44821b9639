"""From Whisper's published weights to CTranslate2's format, with numpy alone."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

_VOCABULARY_TIMESTAMPS = 1501


def convert(source: Path, target: Path) -> None:
    from ctranslate2.specs import WhisperSpec
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    weights = {
        name.removeprefix("model."): value.astype(np.float32)
        for name, value in load_file(source / "model.safetensors").items()
    }
    config = json.loads((source / "config.json").read_text())
    spec = WhisperSpec(
        *(config[f"{side}_{what}"] for side in ("encoder", "decoder") for what in ("layers", "attention_heads"))
    )

    def linear(into: Any, *names: str) -> None:
        """Several are fused into one. Whisper's keys have no bias."""
        parts = [weights[f"{name}.weight"] for name in names]
        into.weight = np.concatenate(parts)
        into.bias = np.concatenate(
            [
                weights.get(f"{name}.bias", np.zeros(len(part), np.float32))
                for name, part in zip(names, parts, strict=True)
            ]
        )

    def norm(into: Any, name: str) -> None:
        into.gamma, into.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(into: Any, name: str, groups: tuple[str, ...]) -> None:
        for layer, group in zip(into.linear, groups, strict=False):
            linear(layer, *(f"{name}.{part}_proj" for part in group))
        linear(into.linear[-1], f"{name}.out_proj")
        norm(into.layer_norm, f"{name}_layer_norm")

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", ("qkv",))
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", ("q", "kv"))
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]

    ids = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    tokens += [f"<|{step * 0.02:.2f}|>" for step in range(_VOCABULARY_TIMESTAMPS)]
    spec.register_vocabulary(tokens[: config["vocab_size"]])
    spec.config.suppress_ids, spec.config.suppress_ids_begin = (
        config["suppress_tokens"],
        config["begin_suppress_tokens"],
    )
    spec.config.lang_ids = list(range(ids["<|startoftranscript|>"] + 1, ids["<|translate|>"]))
    spec.validate()
    spec.optimize(quantization="int8")
    target.parent.mkdir(parents=True, exist_ok=True)
    # Made aside and renamed, so that a half-written model is never loaded.
    draft = Path(tempfile.mkdtemp(dir=target.parent))
    spec.save(str(draft))
    shutil.copyfile(source / "tokenizer.json", draft / "tokenizer.json")
    draft.rename(target)
