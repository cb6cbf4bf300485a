from .gpus import watch

shown = watch()
