"""`tercel show`."""

from argparse import Namespace

from .._errors import EncodeError
from .failures import BAD_DATA, Failure
from .fitting import Displayer, digit_options
from .formats import FORMATS
from .reading import Input
from .terminal import Output, render_json, wants_color


def run(args: Namespace) -> int:
    source, target = Input(args.input, args), FORMATS["json"]
    displayer = Displayer(source.format, target, lossy=True, indent=2)
    color = wants_color(args.color)
    with source, Output() as output:
        # The output shows the progress, and a pager may have the terminal.
        source.progress.stop()
        source.before_read = output.flush
        try:
            for value in source.lenient_values(**digit_options(source.format, target)):
                output.write(render_json(displayer.encode(value), color))
        except EncodeError as error:
            raise Failure(f"{source.name}: {error}", BAD_DATA) from None
    return 0
