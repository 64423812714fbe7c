<?xml version="1.0" encoding="UTF-8"?>
<!-- The Fast DDS profile of nextview's processes, unless you have one of your own. docs/ros.md says when it is used. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>room_for_frames</transport_id>
      <type>UDPv4</type>
      <!-- Linux cuts this to net.core.rmem_max. -->
      <receiveBufferSize>16000000</receiveBufferSize>
      <!-- As many processes as ROS looks for with ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST. -->
      <maxInitialPeersRange>32</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="nextview" is_default_profile="true">
    <rtps>
      <!-- UDP alone: a camera that is offered shared memory sends through its own segment, which holds under a frame. -->
      <defaultUnicastLocatorList>
        <locator><udpv4/></locator>
      </defaultUnicastLocatorList>
      <userTransports>
        <transport_id>room_for_frames</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <!-- A process that starts on a busy machine often misses the first greeting, and waits for the next: 3 s by default. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
