"""The samples as the float model gets them, through its front end if it has one."""

from __future__ import annotations

from mcucc.driver.audio_features import model_inputs
from mcucc.driver.compiler import choose_signature
from mcucc.driver.job import Job
from mcucc.driver.options import Options
from mcucc.driver.place import Place
from mcucc.formats.data.data import Data
from mcucc.formats.data.data_file import DataSource, read_data
from mcucc.formats.data.options import DataOptions
from mcucc.ir import Graph, Model
from mcucc.sensors.audio.recipe_file import read_recipe
from mcucc.util.progress import progress


def model_samples(model: Model, graph: Graph, data: DataSource, reading: DataOptions, options: Options) -> Data:
    """`graph` is the model's, resolved."""
    if options.audio is not None:
        return model_inputs(graph, read_recipe(options.audio), data, reading)
    if options.camera is not None or options.decode is not None:
        return Job.of(model, data, Place(options.for_host()), reading, "inputs", False).alone.data
    with progress("Reading") as report:
        file_graph = choose_signature(model, options.signature).graph
        return read_data(data, graph, reading, file_graph=file_graph, report=report)
