"""The study's network in PyTorch, and its export under ONNX Runtime."""

import io

import onnxruntime
import torch
from torch import nn

from benchmarks.peers.common import Textbook, padded


class CnnLstm(nn.Module):
    def __init__(self, words, labels):
        super().__init__()
        self.embed = nn.Embedding(words, 300, padding_idx=0)
        self.convolutions = nn.ModuleList(nn.Conv1d(300, 200, width) for width in (2, 3, 4))
        self.lstm = nn.LSTM(300, 100, batch_first=True)
        self.output = nn.Sequential(nn.Dropout(0.5), nn.Linear(700, labels))

    def forward(self, utterance, history):
        vectors = self.embed(utterance).transpose(1, 2)
        features = [convolve(vectors).tanh().amax(2) for convolve in self.convolutions]
        states, _ = self.lstm(self.embed(history))
        last = ((history != 0).sum(1) - 1).clamp(min=0)
        features.append(states.gather(1, last[:, None, None].expand(-1, 1, 100))[:, 0])
        logits = self.output(torch.cat(features, 1))
        return logits if self.training else logits.softmax(1)


class TextbookTorch(Textbook):
    def __init__(self, corpus):
        super().__init__(corpus)
        self.model = CnnLstm(self.numbering.size, len(self.labels))
        self.optimizer = torch.optim.Adam(self.model.parameters(), fused=True)

    def train_epoch(self):
        self.model.train()
        for inputs, targets in self.batches():
            logits = self.model(*map(torch.from_numpy, inputs))
            self.optimizer.zero_grad()
            nn.functional.cross_entropy(logits, torch.from_numpy(targets)).backward()
            self.optimizer.step()

    @torch.inference_mode()
    def run(self, *inputs):
        return self.model.eval()(*map(torch.from_numpy, inputs)).numpy()


class TextbookOnnx(TextbookTorch):
    def __init__(self, corpus):
        super().__init__(corpus)
        names, file = ["utterance", "history"], io.BytesIO()
        torch.onnx.export(
            self.model.eval(),
            tuple(map(torch.from_numpy, padded(self.train_rows[:8]))),
            file,
            input_names=names,
            dynamic_axes={name: {0: "batch", 1: name} for name in names},
            dynamo=False,
        )
        self.session = onnxruntime.InferenceSession(file.getvalue())

    def run(self, utterance, history):
        return self.session.run(None, {"utterance": utterance, "history": history})[0]
