"""Tags each utterance of a conversation with its speech acts."""
