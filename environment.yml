# All that builds provsim without root or Debian; docs/install.md has the commands.
name: provsim
channels:
  - conda-forge
dependencies:
  - cxx-compiler>=2
  - cmake>=3.25
  - ninja
  - pkg-config
  - fmt
  - simdjson
  - nlohmann_json
  - yaml
  - zlib
  - libboost-devel
  - eigen
  - coin-or-clp
  - libabseil
  - re2
  - tomlplusplus
  - jemalloc
  - tzdata
  - nodejs  # for `npm install`, which fetches the pages' chart library
  - python>=3.11
  - pip
  - matplotlib-base
  - pandas
  - tqdm
