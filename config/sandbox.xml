<?xml version="1.0" encoding="UTF-8"?>
<!-- The Fast DDS profile of demos, simulations and tests: fastdds.xml, with ports and a partition that no robot has. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>room_for_frames</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>16000000</receiveBufferSize>
      <maxInitialPeersRange>32</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="nextview" is_default_profile="true">
    <rtps>
      <defaultUnicastLocatorList>
        <locator><udpv4/></locator>
      </defaultUnicastLocatorList>
      <userTransports>
        <transport_id>room_for_frames</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
      <!-- Each domain has 250 ports, which processes take from 10 upwards, two each. These are above the first 50's. -->
      <port>
        <offsetd1>110</offsetd1>
        <offsetd3>111</offsetd3>
      </port>
    </rtps>
  </participant>
  <!-- A process that is discovered all the same shares no topic with these. -->
  <data_writer profile_name="nextview_writer" is_default_profile="true">
    <qos><partition><names><name>nextview_sandbox</name></names></partition></qos>
  </data_writer>
  <data_reader profile_name="nextview_reader" is_default_profile="true">
    <qos><partition><names><name>nextview_sandbox</name></names></partition></qos>
  </data_reader>
</profiles>
