"""An export behind the real TF Serving, with the shipped settings, where that is installed."""

import shutil
import socket
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pytest
import tensorflow as tf
from test_contract import ODD_DIALOGUE, TINY, assert_same, flat, pairs

from dstc5_slu import Config, Tagger, fit, read_corpus
from dstc5_slu.client import Client, ServerError, request_rows
from dstc5_slu.corpora import SAMPLE
from dstc5_slu.serving import INPUTS, export_saved_model

BINARY = shutil.which("tensorflow_model_server")
SETTINGS = Path(__file__).resolve().parents[1] / "serving"

pytestmark = pytest.mark.skipif(not BINARY, reason="tensorflow_model_server is not on the PATH")


class Server(NamedTuple):
    tagger: Tagger
    export_dir: Path
    rest: str
    grpc: str
    process: subprocess.Popen

    def wait_for(self, version):
        deadline = time.monotonic() + 60
        while True:
            try:
                return Client("acts", self.rest, version, retries=0).info()
            except ServerError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)


def free_ports():
    with socket.socket() as first, socket.socket() as second:
        for each in (first, second):
            each.bind(("127.0.0.1", 0))
        return first.getsockname()[1], second.getsockname()[1]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    tagger = fit(read_corpus(SAMPLE), Config(speaker="tourist", **TINY))
    export_dir = export_saved_model(tagger, tmp_path_factory.mktemp("acts")).parent
    rest, grpc = free_ports()
    flags = [
        f"--port={grpc}",
        f"--rest_api_port={rest}",
        "--model_name=acts",
        f"--model_base_path={export_dir}",
        "--enable_batching",
        f"--batching_parameters_file={SETTINGS / 'batching.config'}",
        f"--monitoring_config_file={SETTINGS / 'monitoring.config'}",
    ]
    with subprocess.Popen([BINARY, *flags]) as process:
        try:
            server = Server(
                tagger, export_dir, f"http://127.0.0.1:{rest}", f"127.0.0.1:{grpc}", process
            )
            server.wait_for(1)
            yield server
        finally:
            process.kill()


def test_concurrent_clients_get_the_taggers_answers(server):
    dialogues = [*map(pairs, read_corpus(SAMPLE).test), ODD_DIALOGUE]
    dialogues.append(flat(dialogues[:-1]) * 2)  # more than one request may hold
    with ThreadPoolExecutor(8) as pool:
        served = flat(pool.map(Client("acts", server.rest).tag, dialogues))
    expected = flat(server.tagger.tag_many(dialogues))
    assert_same(served, expected)
    assert [each.tagged for each in served] == [each.tagged for each in expected]


def test_grpc_gives_the_same_labels(server):
    pytest.importorskip("tensorflow_serving")
    import grpc
    from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

    dialogue = [("guide", "Anything else?"), ("tourist", "How much is a ticket?")]
    row = request_rows(dialogue, server.tagger.history)[-1]
    request = predict_pb2.PredictRequest(model_spec={"name": "acts"})
    for name in INPUTS:
        request.inputs[name].CopyFrom(tf.make_tensor_proto([row[name]]))
    with grpc.insecure_channel(server.grpc, [("grpc.enable_http_proxy", 0)]) as channel:
        reply = prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, 30)
    labels = [label.decode() for label in tf.make_ndarray(reply.outputs["labels"])[0] if label]
    assert labels == server.tagger.tag(dialogue)[-1].labels


def test_an_unknown_model_is_reported_in_the_servers_words(server):
    with pytest.raises(ServerError, match=r"HTTP 404: .*nothing"):
        Client("nothing", server.rest).info()


def test_prometheus_metrics_are_published(server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{server.rest}/monitoring/prometheus/metrics", timeout=30) as response:
        assert b":tensorflow:serving:request_count" in response.read()


def test_a_new_version_is_served_without_a_restart(server):
    version = export_saved_model(server.tagger, server.export_dir)
    assert server.wait_for(int(version.name)).labels == server.tagger.labels
