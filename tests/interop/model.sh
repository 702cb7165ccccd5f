#!/usr/bin/env bash
# The default model downloads from Hugging Face, finds by meaning, and gives ONNX Runtime's vectors.
# shellcheck source=tests/interop/setup.sh
. "$(dirname "$0")/setup.sh"

need_python onnx onnxruntime==1.32.0 tokenizers==0.22.1 numpy==2.4.6
HF_HOME=$TOOLS/huggingface PYTHONPATH=$ROOT/bench python -B "$ROOT/tests/interop/model/check.py" "$SCRATCH"
