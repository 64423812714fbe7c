<?xml version="1.0" encoding="UTF-8"?>
<!-- For a camera driver on the same machine as nextview: export FASTRTPS_DEFAULT_PROFILES_FILE=<this file> before
     starting it. Fast DDS's own shared memory segment holds half a megabyte, which is less than one frame. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>room_for_frames</transport_id>
      <type>SHM</type>
      <segment_size>25000000</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="camera" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>room_for_frames</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
