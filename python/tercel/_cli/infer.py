"""`tercel infer`."""

from argparse import Namespace

from .codegen import is_free_name, write_module
from .failures import BAD_DATA, Failure
from .formats import STANDARD_STREAM
from .outputs import open_outputs
from .reading import Input
from .rejects import Rejects
from .samples import Sample


def run(args: Namespace) -> int:
    if not is_free_name(args.name):
        raise Failure(f"--name {args.name!r} cannot name a class here; try one such as User")
    sample = Sample()
    source = Input(args.input, args)
    rejects = Rejects(args.rejects, source, STANDARD_STREAM)
    with open_outputs(rejects.path, STANDARD_STREAM) as (rejected, output):
        with source:
            for value in source.lenient_values(**rejects.options(rejected)):
                sample.add(value)
        if sample.is_empty and rejects.first:
            raise Failure(f"every record is bad; the first: {rejects.first}", BAD_DATA)
        if sample.is_empty:
            raise source.no_value()
        output.write(write_module(sample, args.name).encode())
    rejects.report()
    return 0
