from multiprocessing.reduction import DupFd as DupFd
