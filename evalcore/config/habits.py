"""What stands here for each of Hydra's own settings and flags."""

from evalcore.errors import Refusal

FOLDER_SETTINGS = ("hydra.sweep.dir", "hydra.run.dir")
SWEEP_SETTING = "hydra.sweeper.params"
CONFIG_DIR_VARIABLE = "EVALCORE_CONFIG_DIR"

_FOR_SETTINGS = {  # by how their names start
    ("launcher",): (
        "A job for each cell would break the pairing of vendors, the shared limits and the ceiling. "
        "Use workers=N, and cluster=slurm."
    ),
    ("sweeper",): "Commas sweep a key, race=best drops losers early, and concurrency=N sets the pace.",
    ("searchpath",): "Use --config-dir DIR.",
    ("job.name",): "Use name=NAME.",
    ("job.env",): "Put variables in ./.env, or give them to your agent with solver.env.NAME=VALUE.",
    ("job_logging", "hydra_logging", "verbose"): "Notes go to standard error, and to the `evalcore` logger.",
    ("help", "hydra_help"): "Use --help.",
    ("callbacks",): "Call evalcore.run from Python, and go on from the sweep that it returns.",
    (
        "job",
        "run",
        "sweep",
        "output",
    ): "All cells share one folder, which out=DIR chooses, and none runs in it.",
}
_FOR_FLAGS = {
    ("--config-dir", "-cd"): f"From Python, set {CONFIG_DIR_VARIABLE}.",
    ("--config-path", "-cp"): "Use --config-dir DIR.",
    ("--config-name", "-cn"): "Put the file in conf/experiment/, and use experiment=NAME.",
    ("--info", "-i", "--package", "-p", "--resolve"): "--cfg job prints each cell's whole config, resolved.",
    ("--run", "-r"): "Leave it out: a command without commas is one cell.",
    ("--hydra-help",): "Use --help, and `evalcore list`.",
    ("--shell-completion", "-sc"): "Use --install-completion.",
    ("--experimental-rerun",): "Use `evalcore resume DIR`.",
}


def check_setting(option: str) -> None:
    """Refuse one of Hydra's settings or groups, unless it works here. Commas sweep in either mode."""
    if option not in (*FOLDER_SETTINGS, "hydra.mode") and not option.startswith(SWEEP_SETTING):
        raise refusal_of_setting(option)


def refusal_of_setting(option: str) -> Refusal:
    name = option[len("hydra.") :]
    fix = next((fix for starts, fix in _FOR_SETTINGS.items() if name.startswith(starts)), "Leave it out.")
    return Refusal(f"Hydra's '{option}' is not used in evalcore. {fix}")


def check_flag(argument: str) -> None:
    flag = argument.partition("=")[0]
    for spellings, fix in _FOR_FLAGS.items():
        if flag in spellings:
            raise Refusal(f"Hydra's {flag} is not used here. {fix}")
