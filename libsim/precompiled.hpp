#pragma once

// What most sources include. When each folder is a unit, this is parsed once for all of them.

#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <span>

#include "sim/base/algorithm.hpp"
#include "sim/base/error.hpp"
#include "sim/base/text.hpp"
#include "sim/base/warnings.hpp"
#include "sim/detail/karpenter/provisioner.hpp"
#include "sim/detail/scheduler/scheduler.hpp"
#include "sim/model/explanation.hpp"
