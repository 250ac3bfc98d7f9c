<?xml version="1.0"?>
<allocations>
  <queue name="etl"><weight>2</weight></queue>
  <queue name="ml"/>
  <queue name="adhoc">
    <fairSharePreemptionTimeout>30</fairSharePreemptionTimeout>
    <fairSharePreemptionThreshold>0.8</fairSharePreemptionThreshold>
  </queue>
</allocations>
