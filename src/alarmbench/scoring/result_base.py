"""What the score report and the NAB report share, apart so that `nab` loads no more than it needs."""

from pydantic import BaseModel, ConfigDict


class Result(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        allow_inf_nan=False,
        json_schema_serialization_defaults_required=True,
    )


class Counts(Result):
    tp: int
    fp: int
    fn: int
    tn: int
