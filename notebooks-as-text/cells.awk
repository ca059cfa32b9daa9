# Prepares a notebook for Jupytext, which makes a cell of each block fenced with ```python.
# The commands to type, in ```sh, become such cells. All that lies between two of them is marked as
# one cell of text. Without the marks, Jupytext would split quoted Python at its blank lines.
BEGIN {
    print "---\njupyter:\n  kernelspec:"
    print "    display_name: Python 3\n    language: python\n    name: python3\n---\n"
    print "```python\nimport os\n"
    print "if os.path.basename(os.getcwd()) == \"notebooks-as-text\":\n    os.chdir(\"..\")"
    print "os.environ[\"PATH\"] = os.path.abspath(\"build\") + os.pathsep + os.environ[\"PATH\"]\n```\n"
}

function end_text() {
    if (in_text) print "<!-- #endregion -->"
    in_text = 0
}

/^<!-- refresh / { next }

/^```sh$/, /^```$/ {
    end_text()
    print $0 == "```sh" ? "```python\n%%sh --no-raise-error" : $0 == "```" ? "```\n" : $0
    next
}

!in_text && $0 == "" { next }

{
    if (!in_text) print "<!-- #region -->"
    in_text = 1
    while (match($0, /\]\([0-9]+-[a-z-]+\.md/))
        $0 = substr($0, 1, RSTART + RLENGTH - 3) "ipynb" substr($0, RSTART + RLENGTH)
    print
}

END { end_text() }
