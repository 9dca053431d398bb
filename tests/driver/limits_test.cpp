#include <csignal>
#include <cstdlib>
#include <fstream>

#include <sys/wait.h>

#include "../../libsim/src/io/deferred_signals.hpp"
#include "../../libsim/src/io/spool.hpp"
#include "support/run.hpp"

namespace test {
namespace {

TEST(Spool, GivesBackWhatPassedItsMemoryInOrder) {
  sim::detail::Spool spool(5);
  for (const char* piece : {"abc", "defg", "h", "ij"}) spool.append(piece);
  EXPECT_EQ(spool.size(), 10U);
  EXPECT_EQ(std::move(spool).take(), "abcdefghij");
}

/// Runs a shell script in `folder`, with the driver as `$PROVSIM` and the folder's programs first on the PATH. Returns
/// its output and then its exit status.
std::string run_script(Folder& folder, const std::string& script) {
  const std::string command =
      fmt::format("cd '{0}' && chmod +x * && PATH='{0}':$PATH PROVSIM='{1}' sh '{2}' >.out 2>&1; echo $? >>.out",
                  folder.path().string(), PROVSIM_DRIVER, folder.write("script", script).string());
  EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(cert-env33-c, concurrency-mt-unsafe): the test's own words
  return contents_of(folder.path() / ".out");
}

/// A sanitizer cannot start under a cap on its address space.
bool starts_within_2_gb(Folder& folder) {
  return run_script(folder, "ulimit -v 2000000; $PROVSIM --version").ends_with("\n0\n");
}

const std::string past_the_limit =
    ": it holds more than the limit of 4 GB; dump each namespace to a file of its own\n2\n";

TEST(SizeLimit, StandardInputIsRefusedWithin2GB) {
  Folder folder;
  if (!starts_within_2_gb(folder)) GTEST_SKIP();
  std::filesystem::resize_file(folder.write("sparse.json", "{"), 5'000'000'000);
  EXPECT_EQ(run_script(folder, "ulimit -v 2000000; $PROVSIM predict - <sparse.json"),
            "provsim: standard input" + past_the_limit);
  EXPECT_EQ(run_script(folder, "ulimit -v 2000000; cat /dev/zero 2>/dev/null | $PROVSIM pack -"),
            "provsim: standard input" + past_the_limit);
}

TEST(SizeLimit, AGzipFileOfManyMembersIsRefusedWithin2GB) {
  Folder folder;
  if (!starts_within_2_gb(folder)) GTEST_SKIP();
  std::string text(1'000'000, ' ');
  for (std::size_t i = 0; i < 3000; ++i) text[i * i % text.size()] = 'x';  // so that it packs less than 500 to 1
  const std::string member = contents_of(folder.write("member.gz", text));
  std::ofstream whole(folder.path() / "whole.json.gz", std::ios::binary);
  for (int i = 0; i < 4100; ++i) whole << member;
  whole.close();
  EXPECT_EQ(run_script(folder, "ulimit -v 2000000; $PROVSIM predict whole.json.gz"),
            "provsim: whole.json.gz" + past_the_limit);
}

TEST(SizeLimit, AKubectlThatNeverEndsIsStopped) {
  Folder folder;
  if (!starts_within_2_gb(folder)) GTEST_SKIP();
  folder.write("kubectl", "#!/bin/sh\ncat /dev/zero\n");
  EXPECT_EQ(run_script(folder, "ulimit -v 2000000; $PROVSIM predict --live"),
            "provsim: the output of kubectl" + past_the_limit);
}

TEST(DeferredSignalsDeathTest, ASignalEndsTheProcessOnlyAfterTheGuardedWork) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto signal_while_guarded = [&] {
      std::signal(number, SIG_DFL);
      const sim::detail::DeferredSignals outer;
      {
        const sim::detail::DeferredSignals inner;
        std::raise(number);
      }
      std::fputs("renamed", stderr);
    };
    EXPECT_EXIT(signal_while_guarded(), testing::KilledBySignal(number), "renamed");
  }
}

TEST(CatalogFetch, ASignalLeavesNoStagingFolder) {
  Folder folder;
  folder.write("aws", "#!/bin/sh\nkill -TERM $PPID\n");
  EXPECT_THAT(run_script(folder, "$PROVSIM catalog fetch --region eu-west-1 --out catalog; echo $?; LC_ALL=C ls -A"),
              testing::EndsWith("143\n.out\naws\nscript\n0\n"));
}

}  // namespace
}  // namespace test
