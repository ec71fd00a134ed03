"""Download a SmolLM2 model and save it for llama.cpp. Usage: convert_model.py NAME FILE"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (teaches numpy the weights' bfloat16)
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

model, target = sys.argv[1:]
SIZES = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "head_count": "num_attention_heads",
    "head_count_kv": "num_key_value_heads",
    "rope_freq_base": "rope_theta",
    "layer_norm_rms_eps": "rms_norm_eps",
    "bos_token_id": "bos_token_id",
    "eos_token_id": "eos_token_id",
}


def document(name):
    return json.loads(Path(hf_hub_download(model, name)).read_text())


def add_vocabulary(writer):
    tokenizer = document("tokenizer.json")
    pieces = [piece for piece, _ in sorted(tokenizer["model"]["vocab"].items(), key=lambda p: p[1])]
    control = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
    merges = [
        " ".join(merge) if type(merge) is list else merge for merge in tokenizer["model"]["merges"]
    ]
    entries = {"tokenizer_model": "gpt2", "tokenizer_pre": "smollm", "add_bos_token": False}
    entries |= {"token_list": pieces, "token_merges": merges}
    entries["token_types"] = [kinds[piece in control] for piece in pieces]
    entries["chat_template"] = document("tokenizer_config.json")["chat_template"]
    for key, value in entries.items():
        getattr(writer, f"add_{key}")(value)


def add_weights(writer, config):
    naming = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head = config["hidden_size"] // config["num_attention_heads"]
    for name, weights in load_file(hf_hub_download(model, "model.safetensors")).items():
        if ".q_proj." in name or ".k_proj." in name:
            # llama.cpp rotates neighbouring rows; the original pairs the two halves of a head.
            rows = range(len(weights))
            weights = weights[[r - r % head + r % head // 2 + r % 2 * (head // 2) for r in rows]]
        renamed = naming.get_name(name.removesuffix(".weight")) + ".weight"
        writer.add_tensor(renamed, weights.astype("float16" if weights.ndim > 1 else "float32"))


config, writer = document("config.json"), gguf.GGUFWriter(target, "llama")
for ours, theirs in SIZES.items():
    getattr(writer, f"add_{ours}")(config[theirs])
add_vocabulary(writer)
add_weights(writer, config)
for part in ("header", "kv_data", "tensors"):
    getattr(writer, f"write_{part}_to_file")()
writer.close()
