"""Exports a run as the next version of a SavedModel for TF Serving.

python -m dstc5_slu.export --run_dir=runs/calls --export_dir=exports/acts
"""

from absl import flags

from dstc5_slu import cli
from dstc5_slu.errors import InputError
from dstc5_slu.runs import read_run
from dstc5_slu.runtime import load_tensorflow
from dstc5_slu.versions import next_version

FLAGS = flags.FLAGS
flags.DEFINE_string("run_dir", None, "The run directory that train wrote.")
flags.DEFINE_string("export_dir", None, "The folder of numbered versions.")


def main() -> None:
    if not FLAGS.run_dir:
        raise InputError("--run_dir is missing. Give it the directory that train wrote.")
    if not FLAGS.export_dir:
        raise InputError("--export_dir is missing. Give it a folder for the numbered versions.")
    read_run(FLAGS.run_dir)
    next_version(FLAGS.export_dir)
    load_tensorflow()
    from dstc5_slu.serving import export_saved_model
    from dstc5_slu.tagger import Tagger

    version = export_saved_model(Tagger.load(FLAGS.run_dir), FLAGS.export_dir)
    print(f"Exported {version}, which loads and agrees with the run.")


if __name__ == "__main__":
    cli.run(main)
