use toolcrib_sdk::{Result, data, fail, http, tool};

#[data]
pub struct Parcel {
    /// Where the carrier last saw it.
    place: String,
    delivered: bool,
}

/// Says where a parcel is now.
#[tool(read_only, open_world)]
pub fn track(
    /// The tracking code.
    #[schemars(length(min = 1, max = 40))]
    code: String,
) -> Result<Parcel> {
    let api = std::env::var("PARCELS_URL").unwrap_or("https://parcels.example.com".into());
    let response = http::get(&format!("{api}/parcels/{}", http::encode(&code))).send()?;
    match response.status {
        200 => Ok(response.json()?),
        404 => fail!("The carrier has no parcel {code}. Check the code."),
        status => fail!("The carrier answered with status {status}."),
    }
}
