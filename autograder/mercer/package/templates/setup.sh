#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
root=${AUTOGRADER_ROOT:-/autograder}
cd "$root/source"

# The base image's Python may be too old, so uv fetches the one that the course was tested with.
if ! command -v uv >/dev/null; then
  if ! python3 -m pip --version >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-pip
  fi
  python3 -m pip install --target "$root/tools" uv
  PATH="$root/tools/bin:$PATH"
fi
export UV_PYTHON_INSTALL_DIR="$root/python"
uv venv --python @PYTHON@ "$root/venv"
uv pip install --python "$root/venv/bin/python" --compile-bytecode -r requirements.txt

# Matplotlib lists its fonts on first use, which would otherwise cost every submission some seconds.
"$root/venv/bin/python" -c "import matplotlib.font_manager"
"$root/venv/bin/python" -P -m mercer.package.autograder check "$root"
