"""DistilBERT fine-tuned with Hugging Face Transformers, reading two earlier utterances."""

import torch
import transformers
from transformers.trainer_pt_utils import get_length_grouped_indices

from benchmarks.peers.common import label_matrix, labels_of

NAME = "distilbert/distilbert-base-uncased"
EPOCHS, BATCH, LEARNING_RATE = 3, 32, 1e-4


def text_pairs(dialogues):
    """Returns (utterance, context); the context marks who spoke, relative to the speaker."""
    return [
        (
            utterance.text,
            " ".join(
                f"{'same' if earlier.speaker == utterance.speaker else 'other'}: {earlier.text}"
                for earlier in reversed(dialogue.utterances[max(0, index - 2) : index])
            ),
        )
        for dialogue in dialogues
        for index, utterance in enumerate(dialogue)
    ]


class DistilBert:
    def __init__(self, corpus, seed):
        dialogues, self.labels = corpus.train, labels_of(corpus.train)
        targets = label_matrix(dialogues, self.labels)
        torch.manual_seed(seed)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
        self.model = transformers.AutoModelForSequenceClassification.from_pretrained(
            NAME, num_labels=targets.shape[1], problem_type="multi_label_classification"
        )
        targets = torch.tensor(targets, dtype=torch.float32)
        self.model.classifier.bias.data = torch.logit(targets.mean(0), eps=1e-5)
        rows = self._tokenize(dialogues)
        lengths = [len(row) for row in rows]
        optimizer = torch.optim.AdamW(self.model.parameters(), LEARNING_RATE, fused=True)
        steps = EPOCHS * -(-len(rows) // BATCH)
        schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
        self.model.train()
        for _ in range(EPOCHS):
            order = get_length_grouped_indices(lengths, BATCH)
            batches = torch.tensor(order).split(BATCH)
            for index in torch.randperm(len(batches)):
                batch = batches[index]
                logits = self._logits([rows[i] for i in batch])
                torch.nn.functional.binary_cross_entropy_with_logits(
                    logits, targets[batch]
                ).backward()
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
        self.model.eval()

    @torch.inference_mode()
    def scores(self, dialogues):
        rows = self._tokenize(dialogues)
        order = torch.tensor([len(row) for row in rows]).argsort()
        logits = torch.cat([self._logits([rows[i] for i in batch]) for batch in order.split(64)])
        return logits[order.argsort()].sigmoid().numpy()

    def size(self):
        return sum(4 * weight.numel() for weight in self.model.parameters())

    def _tokenize(self, dialogues):
        texts, contexts = map(list, zip(*text_pairs(dialogues), strict=True))
        return self.tokenizer(texts, contexts, truncation=True, max_length=128)["input_ids"]

    def _logits(self, rows):
        with torch.autocast("cpu", torch.bfloat16):
            inputs = self.tokenizer.pad({"input_ids": rows}, return_tensors="pt")
            return self.model(**inputs).logits.float()
