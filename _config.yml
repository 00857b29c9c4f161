title: Three models from drug development
author: ""
copyright: ""
exclude_patterns: [".*", dist, example-class, my-course, tests, tutorlib]

# Given an address, such as https://github.com/OWNER/NAME, each lesson links to Colab, to Binder and
# to the course's download. `tutorlib book --repository` overrides it, as the Pages workflow does.
repository:
  url: ""
  branch: main

# The extension named below runs the notebooks, side by side and once for both book and slides.
execute:
  execute_notebooks: "off"
  stderr_output: warn

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath, html_image]

latex:
  use_jupyterbook_latex: false

sphinx:
  extra_extensions:
    - sphinx-mathjax-offline
    - tutorlib.course.sphinx_extension
  recursive_update: true
  config:
    include_patterns: ["book/**", "lessons/**"]
    language: en
    myst_heading_anchors: 4
    mathjax3_config:
      options: {menuOptions: {settings: {inTabOrder: false}}}
    nb_ipywidgets_js: {}
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    html_copy_source: false  # the sources hold speaker notes and removed cells
    html_scaled_image_link: false
    html_show_copyright: false
    html_theme_options:
      use_download_button: false  # it offers the sources; each page links to a clean notebook
      navbar_persistent: []
      footer_content_items: []
      search_bar_text: Search the course
    html_context:
      default_mode: auto
