//! A model of Horizon.
