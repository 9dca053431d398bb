// Every command of provsim, with the extensions: `my-provsim test scenarios` shows what they move.

#include "extensions.hpp"

int main(int argc, char** argv) { return sim::run_driver({argv + 1, argv + argc}, my_extensions()); }
