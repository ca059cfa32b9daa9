#!/bin/bash
# Usage: packages.sh WHEEL
# Installs the wheel with pip, pipx and uv, and then a part of the kit from source. Each is used as
# on a user's machine: outside the checkout, and with no nvcc. pipx and uv must be on the PATH.
set -euo pipefail

wheel=$(realpath "$1")
checkout=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d -t 'a user.XXXXXX')
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$checkout/tests/wrongrows/fixtures/fork.cu" .
unset NVCC SANITIZER_HOME
export CUDA_HOME=$work/no-toolkit XDG_CACHE_HOME=$work/cache

# expect STATUS TEXT COMMAND...
expect() {
    local status=0
    "${@:3}" &>said || status=$?
    [ $status -eq "$1" ] && grep -q -e "$2" said && return
    cat said
    echo "packages.sh: expected exit $1 and \"$2\", and got exit $status, from: ${*:3}" >&2
    exit 1
}

# works WRONGROWS, with no other program on the PATH.
works() {
    local alone=(env PATH=/nowhere "$1")
    expect 0 'collector  *ok  *for CUDA 13' "${alone[@]}" doctor
    expect 0 '1 verified' "${alone[@]}" run frozen-scalar
}

python3 -m venv venv
venv/bin/pip install -q "$wheel"
wrongrows=$work/venv/bin/wrongrows
works "$wrongrows"
expect 0 'source lines  *ok' "$wrongrows" doctor
expect 1 'fork.cu:[0-9]' "$wrongrows" audit fork.cu
expect 0 '0 of 2 replays wrong' "$wrongrows" model fork.cu -DFIXED -- 2
expect 0 'repro.cu' "$wrongrows" bundle frozen-scalar -o bundle
# The next command that it suggests is the launcher, and not the program inside the package.
expect 0 "venv/bin/wrongrows' learn" "$wrongrows" learn frozen-scalar
expect 1 'wrong' "$wrongrows" try frozen-scalar my_frozen-scalar.cu
cp "$checkout/fixed/frozen-scalar/step.cu" my_frozen-scalar.cu
expect 0 'attempt passed' "$wrongrows" try frozen-scalar my_frozen-scalar.cu
for command in 'model fork.cu' 'try frozen-scalar fork.cu' 'learn' 'bundle frozen-scalar -o other'; do
    read -ra words <<<"$command"
    expect 2 'needs a C++ compiler' env CXX=absent++ "$wrongrows" "${words[@]}"
done
expect 0 doctor cat venv/share/man/man1/wrongrows.1
expect 0 wrongrows cat venv/share/bash-completion/completions/wrongrows

# Python ignores SIGPIPE, and the user's program must not inherit that.
expect 2 'Broken pipe' "$wrongrows" audit sh -c 'kill -PIPE $$'

"$checkout/.ci/slurm.sh" "$wrongrows"

# Without the Sanitizer API 13 it takes a collector for 12.9. Without both, doctor's advice works.
venv/bin/pip uninstall -q -y nvidia-cuda-sanitizer-api
expect 0 'collector  *ok .*API 12.9' "$wrongrows" doctor
venv/bin/pip uninstall -q -y nvidia-cuda-sanitizer-api-cu12
expect 0 'was not found' "$wrongrows" doctor
sh -c "$(grep 'pip install' said) -q --no-warn-conflicts"
works "$wrongrows"

# No command has written into the package.
venv/bin/pip uninstall -q -y wrongrows
expect 2 'No such file' ls venv/lib/python*/site-packages/wrongrows

PIPX_HOME=$work/pipx PIPX_BIN_DIR=$work/pipx/bin PIPX_MAN_DIR=$work/pipx/man pipx install -q "$wheel"
works "$work/pipx/bin/wrongrows"
UV_TOOL_DIR=$work/uv UV_TOOL_BIN_DIR=$work/uv-bin uv tool install -q --python python3 "$wheel"
works "$work/uv-bin/wrongrows"

# From a git URL, by NVIDIA's compiler packages. One bug is enough, and it need not be fast.
mkdir source
tar -xf "$checkout/$(make -C "$checkout" --no-print-directory dist)" -C source --strip-components=1
find source/repros source/fixed -mindepth 1 -maxdepth 1 -type d ! -name frozen-scalar -exec rm -r {} +
git -C source init -q
git -C source add .
git -C source -c user.name=test -c user.email=test@example.invalid commit -qm test
python3 -m venv from-source
GENCODE=-arch=sm_90 CFLAGS=-O0 from-source/bin/pip install -q "git+file://${work// /%20}/source"
rm -rf source
works "$work/from-source/bin/wrongrows"
echo "The packages install and work."
