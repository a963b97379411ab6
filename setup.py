from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent

setup(
    name="dstc5-slu",
    version="0.1.0",
    description="Tags each utterance of a conversation with its speech acts.",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    packages=find_packages(include=["dstc5_slu", "dstc5_slu.*"]),
    package_data={"": ["py.typed", "sample/*", "*.css", "*.js", "*.html", "templates/*"]},
    python_requires=">=3.13",  # 3.13 stays for as long as gensim has no wheel for 3.14
    install_requires=(HERE / "requirements.txt").read_text(encoding="utf-8").splitlines(),
    extras_require={
        "encoder": [
            "keras-hub>=0.34.1,<0.35",
            "tensorflow-text>=2.22,<2.23",
            "huggingface-hub>=2.9,<3",
            "safetensors>=0.8,<1",
        ],
        "test": [
            "hypothesis>=6.179,<7",
            "mypy>=2.5,<3",
            "pytest>=9.2,<10",
            "pytest-xdist>=3.9,<4",
            "ruff>=0.17.8,<0.18",
            "tensorflow-serving-api>=2.21,<3",
        ],
    },
)
