#include "sim/io/write.hpp"

#include "support/run.hpp"

namespace test {
namespace {

class CatalogFolder : public testing::Test {
 protected:
  CatalogFolder() {
    folder_.write(
        "zones.json",
        R"({"AvailabilityZones": [{"RegionName": "eu-west-1", "ZoneName": "eu-west-1b", "ZoneId": "euw1-az2"}, {"RegionName": "eu-west-1", "ZoneName": "eu-west-1a", "ZoneId": "euw1-az1"}]})");
    folder_.write(
        "instance-types.json.gz",
        R"({"InstanceTypes": [{"InstanceType": "m5.large", "VCpuInfo": {"DefaultVCpus": 2}, "MemoryInfo": {"SizeInMiB": 8192},
        "ProcessorInfo": {"SupportedArchitectures": ["x86_64"]}, "NetworkInfo": {"MaximumNetworkInterfaces": 3, "Ipv4AddressesPerInterface": 10}},
        {"InstanceType": "mac1.metal", "ProcessorInfo": {"SupportedArchitectures": ["x86_64_mac"]}}]})");
    folder_.write("offerings.json",
                  R"({"InstanceTypeOfferings": [{"InstanceType": "m5.large", "Location": "eu-west-1b"}]})");
  }

  void write(const std::string& name, const std::string& text) { folder_.write(name, text); }
  sim::Catalog read(std::optional<sim::Time> now = std::nullopt) { return sim::read_catalog(folder_.path(), now); }

  double price_from(const std::string& csv) {
    write("on-demand-prices.csv", csv);
    return read().types.at(0).on_demand_price.value_or(sim::HourlyPrice{}).usd();
  }

 private:
  Folder folder_;
};

TEST_F(CatalogFolder, WithoutPricesUsesTheRegionsListPrices) {
  const sim::Catalog own = read();
  EXPECT_EQ(own.region, "eu-west-1");
  EXPECT_THAT(own.types, SizeIs(1));
  const sim::Plan plan = run(parse({object("EC2NodeClass", "default", "spec: {}"), pool(), pod("web")}), {}, own);
  EXPECT_THAT(fleet_of(plan), ElementsAre("m5.large eu-west-1b on-demand"));
  EXPECT_DOUBLE_EQ(plan.added_cost.usd(), 0.107);
  EXPECT_THAT(plan.price_source.text, HasSubstr("at list prices"));
}

TEST_F(CatalogFolder, OfARegionInChinaIsInYuanEverywhere) {
  write("zones.json", R"({"AvailabilityZones": [{"RegionName": "cn-north-1", "ZoneName": "cn-north-1a"}]})");
  write("offerings.json", R"({"InstanceTypeOfferings": [{"InstanceType": "m5.large", "Location": "cn-north-1a"}]})");
  const sim::Plan plan = run(parse({object("EC2NodeClass", "default", "spec: {}"), pool(), pod("web")}), {}, read());
  EXPECT_THAT(sim::to_text(plan), AllOf(HasSubstr("CNY 1.0130 an hour"), Not(HasSubstr("$"))));
  EXPECT_THAT(sim::to_json(plan), HasSubstr(R"("currency": "CNY")"));
  EXPECT_DOUBLE_EQ(price_from("instance_type,cny_per_hour\nm5.large,0.7\n"), 0.7);
}

TEST_F(CatalogFolder, GivesTheRangeOfSpotFromItsHistory) {
  write("spot-prices.json", R"({"SpotPriceHistory": [
      {"InstanceType": "m5.large", "AvailabilityZone": "eu-west-1b", "SpotPrice": "0.02", "Timestamp": "2026-01-01T00:00:00Z"},
      {"InstanceType": "m5.large", "AvailabilityZone": "eu-west-1b", "SpotPrice": "0.06", "Timestamp": "2026-01-02T00:00:00Z"},
      {"InstanceType": "m5.large", "AvailabilityZone": "eu-west-1b", "SpotPrice": "0.04", "Timestamp": "2026-01-03T00:00:00Z"}]})");
  const sim::Plan plan =
      run(parse({object("EC2NodeClass", "default", "spec: {}"), pool("main", m5_only), pod("web")}), {}, read());
  EXPECT_THAT((std::array{plan.lowest_added_cost.usd(), plan.added_cost.usd(), plan.highest_added_cost.usd()}),
              ElementsAre(0.02, 0.04, 0.06));
}

TEST_F(CatalogFolder, TakesTheNewestLinuxSpotPriceUpToTheClock) {
  const auto row = [](const std::string& day, const std::string& price, const std::string& product = "Linux/UNIX") {
    return fmt::format(
        R"({{"AvailabilityZone": "eu-west-1b", "InstanceType": "m5.large", "ProductDescription": "{}", "SpotPrice": "{}", "Timestamp": "2026-01-{}T00:00:00+00:00"}})",
        product, price, day);
  };
  write("spot-prices.json", fmt::format(R"({{"SpotPriceHistory": [{}, {}, {}, {}]}})", row("20", "0.03"),
                                        row("10", "0.02"), row("05", "0.01"), row("11", "9", "Windows")));
  const auto price_on = [&](const char* time) {
    return read(sim::detail::parse_time(time)).types.at(0).offers.at(1).spot_price.value_or(sim::HourlyPrice{}).usd();
  };
  EXPECT_EQ(price_on("2026-01-15T00:00:00Z"), 0.02);
  EXPECT_EQ(price_on("2025-01-01T00:00:00Z"), 0.01);
  EXPECT_EQ(price_on("no clock"), 0.03);
}

TEST_F(CatalogFolder, ReadsAPriceListAsSpreadsheetsSaveIt) {
  for (const char* csv : {"instance_type,usd_per_hour\nm5.large,0.107",
                          "\xEF\xBB\xBFinstance_type,usd_per_hour\r\n\"m5.large\",\"$0.107\"\r\n,\r\n",
                          "Our rates\n\nNote;USD per hour;Instance Type\nx;0,107;m5.large\n",
                          "instance_type\tusd_per_hour\n m5.large \t1.07E-01\n"}) {
    EXPECT_EQ(price_from(csv), 0.107) << csv;
  }
}

TEST_F(CatalogFolder, RefusesAPriceListThatIsAmbiguous) {
  const auto problem = [&](const std::string& rows) {
    return error_of([&] { price_from("instance_type,usd_per_hour\n" + rows); });
  };
  EXPECT_THAT(problem("m5.large,0,107"), HasSubstr("line 2: it has more cells than the header"));
  EXPECT_THAT(problem("m5.large,0.1\nm5.large,0.2"), HasSubstr("line 3: m5.large has a second, different price"));
  EXPECT_THAT(problem("m5.large,0.1 EUR"), HasSubstr("is not a price for an hour"));
  EXPECT_THAT(error_of([&] { price_from("m5.large,0.1"); }), HasSubstr("begin it with instance_type,usd_per_hour"));
}

TEST_F(CatalogFolder, SaysHowToListOfferingsByZone) {
  write("offerings.json", R"({"InstanceTypeOfferings": [{"InstanceType": "m5.large", "Location": "eu-west-1"}]})");
  EXPECT_THAT(error_of([&] { read(); }), HasSubstr("--location-type availability-zone"));
}

TEST(EmbeddedCatalog, HasEachRegionsOwnOfferings) {
  EXPECT_THAT(sim::embedded_regions(), SizeIs(36));
  const sim::Catalog seoul = sim::embedded_catalog("ap-northeast-2");
  EXPECT_THAT(seoul.zones, SizeIs(4));
  EXPECT_LT(seoul.types.size(), catalog().types.size());
  EXPECT_THAT(error_of([] { sim::embedded_catalog("mars-1"); }), HasSubstr("--region with one of af-south-1"));
}

TEST(EmbeddedCatalog, GoesByZoneIdSinceNamesDifferBetweenAccounts) {
  // use1-az3 has no m5, whatever an account calls it.
  const auto in_zone = [](const std::string& id) {
    return object("EC2NodeClass", "default", "spec: {}, status: {subnets: [{zone: us-east-1a, zoneID: " + id + "}]}");
  };
  EXPECT_THAT(run({in_zone("use1-az1"), pool(), pod("web")}).new_nodes, SizeIs(1));
  EXPECT_THAT(run({in_zone("use1-az3"), pool(), pod("web")}).new_nodes, IsEmpty());
}

TEST(Region, ComesFromNodesOrSubnetsOrPools) {
  EXPECT_EQ(sim::region_of(parse({node("n", "4", zone_key + ": us-gov-west-1a")})), "us-gov-west-1");
  EXPECT_EQ(sim::region_of(parse({pool("main", in(zone_key, "eu-west-3c"))})), "eu-west-3");
  EXPECT_EQ(sim::region_of(parse({node("n", "4", zone_key + ": zone-1")})), std::nullopt);
}

}  // namespace
}  // namespace test
