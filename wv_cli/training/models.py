"""Which code trains which model. The count models are imported late: SciPy is slow to load."""

from contextlib import AbstractContextManager, nullcontext

from wv_cli.training.examples import Data
from wv_cli.training.learner import Learner
from wv_cli.training.settings import Settings
from wv_cli.training.softmax import Softmax
from wv_cli.training.word2vec import Word2vec
from wv_cli.vectors.vectors import Weights


def computed_at_once(data: Data, settings: Settings) -> Weights | None:
    """The weights of a model that has no epochs; None for the others."""
    if settings.model == "ppmi":
        from wv_cli.training.ppmi import ppmi_weights

        return ppmi_weights(data, settings)
    if settings.model == "svd":
        from wv_cli.training.svd import svd_weights

        return svd_weights(data, settings)
    return None


def own_threads_only(settings: Settings) -> AbstractContextManager[object]:
    """Softmax's products are small and already on our threads; BLAS's own would only compete."""
    if settings.model != "softmax":
        return nullcontext()
    from threadpoolctl import threadpool_limits

    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit


def new_learner(data: Data, settings: Settings) -> Learner:
    if settings.model == "glove":
        from wv_cli.training.glove import Glove

        return Glove(data, settings)
    return Softmax(data, settings) if settings.model == "softmax" else Word2vec(data, settings)
