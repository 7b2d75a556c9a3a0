from multiprocessing import get_context as get_context
