load_from:
  - python_module:
      module_name: explain_eval.pipeline.definitions
      location_name: explain-eval
