"""A random BERT made of PyTorch's own layers, which saves itself as the model hub's are saved."""

import torch
from torch import nn

_PARTS = {
    "attention.output.dense": "self_attn.out_proj",
    "attention.output.LayerNorm": "norm1",
    "intermediate.dense": "linear1",
    "output.dense": "linear2",
    "output.LayerNorm": "norm2",
}


class StockBert(nn.Module):
    def __init__(self, config):
        super().__init__()
        width, epsilon = config["hidden_size"], config["layer_norm_eps"]
        self.is_bert = config["model_type"] == "bert"
        self.embeddings = nn.ModuleDict(
            {
                "word_embeddings": nn.Embedding(config["vocab_size"], width),
                "position_embeddings": nn.Embedding(config["max_position_embeddings"], width),
                "token_type_embeddings": nn.Embedding(2, width),
                "LayerNorm": nn.LayerNorm(width, epsilon),
            }
        )
        sizes = width, config["num_attention_heads"], config["intermediate_size"]
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(*sizes, 0, "gelu", epsilon, batch_first=True)
            for _ in range(config["num_hidden_layers"])
        )
        for parameter in self.parameters():
            parameter.data += torch.randn_like(parameter) * 0.05

    def forward(self, ids, mask):
        words, positions, types, norm = self.embeddings.values()
        # RoBERTa's positions start after the padding token's id.
        places = torch.arange(ids.shape[1]) + (0 if self.is_bert else 2)
        states = norm(words(ids) + positions(places) + types.weight[0])
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=mask == 0)
        return states

    def checkpoint(self):
        tensors = self.embeddings.state_dict(prefix="embeddings.")
        for number, layer in enumerate(self.layers):
            own, prefix = layer.state_dict(), f"encoder.layer.{number}"
            for kind in ("weight", "bias"):
                tensors |= {
                    f"{prefix}.{to}.{kind}": own[f"{of}.{kind}"] for to, of in _PARTS.items()
                }
                thirds = own[f"self_attn.in_proj_{kind}"].chunk(3)
                for name, third in zip(("query", "key", "value"), thirds, strict=True):
                    tensors[f"{prefix}.attention.self.{name}.{kind}"] = third.clone()
        family = "bert" if self.is_bert else "roberta"
        return {f"{family}.{name}": tensor for name, tensor in tensors.items()}
